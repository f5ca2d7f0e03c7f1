"""Binding, provisioning and attaching volumes."""
