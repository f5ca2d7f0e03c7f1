apiVersion: v2
name: minihub
version: 1.0.0
description: A small hub that takes some of the JupyterHub chart's values, for tests.
