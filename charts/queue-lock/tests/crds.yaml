# Stand-ins for the Spark operator's CRDs, with only what the policy reads.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sparkapplications.spark.apache.org
spec:
  group: spark.apache.org
  scope: Namespaced
  names: {kind: SparkApplication, plural: sparkapplications}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                currentState:
                  type: object
                  properties:
                    currentStateSummary: {type: string}
                    message: {type: string}
    - name: v1beta1
      served: true
      storage: false
      subresources: {status: {}}
      schema: *schema
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sparkclusters.spark.apache.org
spec:
  group: spark.apache.org
  scope: Namespaced
  names: {kind: SparkCluster, plural: sparkclusters}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                currentState:
                  type: object
                  properties:
                    currentStateSummary: {type: string}
                    message: {type: string}
    - name: v1beta1
      served: true
      storage: false
      subresources: {status: {}}
      schema: *schema
