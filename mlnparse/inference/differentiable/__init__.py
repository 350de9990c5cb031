"""The engine under PyTorch's autograd. Nothing outside this package is imported with torch in it."""
