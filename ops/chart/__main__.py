from ops.chart.schema import FILE, generated

FILE.write_text(generated(), encoding="utf-8")
