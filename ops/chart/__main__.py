from ops.chart import pools, schema

for module in pools, schema:
    module.FILE.write_text(module.generated(), encoding="utf-8")
