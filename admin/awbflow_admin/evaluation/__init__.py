"""Release gates: judge the product on documents whose answers are known."""
