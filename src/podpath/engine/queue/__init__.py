"""Kueue: quota and admission for batch work."""
