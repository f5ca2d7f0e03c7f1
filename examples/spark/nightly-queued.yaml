apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: orders
  labels: {kueue.x-k8s.io/queue-name: spark}
spec:
  pyFiles: local:///opt/jobs/orders.py
  sparkConf:
    spark.kubernetes.container.image: apache/spark:4.0.1-python3
    spark.driver.memory: 3g
    spark.executor.memory: 3g
    spark.executor.instances: "2"
---
apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: clicks
  labels: {kueue.x-k8s.io/queue-name: spark}
spec:
  pyFiles: local:///opt/jobs/clicks.py
  sparkConf:
    spark.kubernetes.container.image: apache/spark:4.0.1-python3
    spark.driver.memory: 3g
    spark.executor.memory: 3g
    spark.executor.instances: "2"
---
apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: invoices
  labels: {kueue.x-k8s.io/queue-name: spark}
spec:
  pyFiles: local:///opt/jobs/invoices.py
  sparkConf:
    spark.kubernetes.container.image: apache/spark:4.0.1-python3
    spark.driver.memory: 3g
    spark.executor.memory: 3g
    spark.executor.instances: "2"
