"""Times PyTorch, torch.compile and Liger on the course's cases, and exports real tensors."""
