"""A forwarder's day: house and master waybills, manifests, labels and invoices, singly and in pre-alerts."""
