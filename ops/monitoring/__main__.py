from ops.monitoring import files

for path, text in files.every().items():
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(path.relative_to(files.ROOT))
