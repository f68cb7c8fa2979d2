apiVersion: v2
name: awbflow
description: Files freight paperwork under its air waybill number, screens out repeats and builds print batches.
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
