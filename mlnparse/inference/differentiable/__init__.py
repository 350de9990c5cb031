"""The engine under PyTorch's autograd. It is imported only when a tensor is asked for."""
