apiVersion: v2
name: queue-lock
description: Keeps a Spark resource in its Kueue queue once its state says it started
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [spark, kueue, admission-policy]
