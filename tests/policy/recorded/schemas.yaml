# Custom resources against the keywords of an OpenAPI schema.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              text: {type: string, minLength: 2, maxLength: 4, pattern: '^[a-zé]+$'}
              count: {type: integer, format: int32, minimum: 1, maximum: 10000000}
              plain: {type: integer, minimum: 0, exclusiveMinimum: true, multipleOf: 5}
              ratio: {type: number, minimum: 0.5, maximum: 2, exclusiveMaximum: true}
              flag: {type: boolean}
              level:
                type: integer
                enum: [1, 2]
              mode:
                type: string
                enum: [a, b]
              port: {x-kubernetes-int-or-string: true}
              size:
                x-kubernetes-int-or-string: true
                anyOf:
                - {type: integer}
                - {type: string}
                pattern: ^[0-9]+Gi$
              when: {type: string, format: date-time}
              every: {type: string, format: duration}
              address: {type: string, format: ipv4}
              host: {type: string, format: hostname}
              other: {type: string, format: made-up}
              tags:
                type: array
                minItems: 1
                maxItems: 2
                items: {type: string}
                x-kubernetes-list-type: set
              labels:
                type: object
                minProperties: 1
                maxProperties: 2
                additionalProperties: {type: string, maxLength: 1}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties:
                    port: {type: integer}
                    protocol: {type: string, default: TCP}
              source:
                type: object
                properties:
                  git: {type: string}
                  url: {type: string}
                oneOf:
                - required: [git]
                - required: [url]
              either:
                type: string
                anyOf:
                - {pattern: ^a}
                - {pattern: ^b}
              both:
                type: string
                allOf:
                - {pattern: ^a}
                - {pattern: b$}
                not:
                  enum: [ab]
              free:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  known:
                    type: object
                    properties:
                      a: {type: string}
              template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-0}
spec:
  text: éééé
  count: 2.0
  ratio: 1
  port: http
  size: 1Gi
  when: '2024-01-01T00:00:00Z'
  every: 3d
  other: x
  free:
    any: [1]
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-1}
spec: {text: a}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-2}
spec: {text: A}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-3}
spec: {text: 5}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-4}
spec: {text: true}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-5}
spec:
  text: [a]
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-6}
spec:
  text: {}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-7}
spec: {count: 0}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-8}
spec: {count: 10000001}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-9}
spec: {count: '1'}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-10}
spec: {count: 1.5}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-11}
spec: {count: true}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-12}
spec: {count: 3000000000}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-13}
spec: {plain: 0}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-14}
spec: {plain: 7}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-15}
spec: {plain: 5.5}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-16}
spec: {ratio: 0.25}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-17}
spec: {ratio: 0}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-18}
spec: {ratio: 2}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-19}
spec: {flag: 'true'}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-20}
spec: {level: 3}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-21}
spec: {mode: 1}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-22}
spec: {port: true}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-23}
spec: {port: 1.5}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-24}
spec: {size: 1G}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-25}
spec: {size: 1.5}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-26}
spec: {when: yesterday}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-27}
spec: {when: 5}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-28}
spec: {every: soon}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-29}
spec: {address: 1.2.3}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-30}
spec: {host: a_b}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-31}
spec:
  tags: []
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-32}
spec:
  tags: [a, b, c]
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-33}
spec:
  tags: [a, a]
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-34}
spec:
  tags: [a, null]
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-35}
spec: {tags: a}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-36}
spec:
  labels: {}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-37}
spec:
  labels: {a: x, b: x, c: x}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-38}
spec:
  labels: {a.b/c: xx}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-39}
spec:
  labels: {a: 1}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-40}
spec:
  ports:
  - {port: 1}
  - {port: 1, protocol: TCP}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-41}
spec:
  ports:
  - {port: 1}
  - {port: 1, protocol: UDP}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-42}
spec:
  ports:
  - {protocol: UDP}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-43}
spec:
  ports:
  - {port: 1, nmae: a}
  zzz: 1
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-44}
spec:
  ports: [1]
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-45}
spec:
  source: {}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-46}
spec:
  source: {git: a, url: b}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-47}
spec: {either: c}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-48}
spec: {both: ac}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-49}
spec: {both: c}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-50}
spec: {both: ab}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-51}
spec:
  free:
    known: {b: 1}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-52}
spec:
  template:
    spec: {}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-53}
spec:
  template:
    apiVersion: v1
    kind: Pod
    metadata: {name: a}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: case-54}
spec:
  text: {a: 1}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: Bad_Name}
spec: {}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: top}
spec: {}
extra: 1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            default: {}
            properties:
              replicas: {type: integer, default: 1}
              note: {type: string, nullable: true, default: none}
              optional: {type: string}
              inner:
                type: object
                properties:
                  a: {type: string, default: x}
              always:
                type: object
                default: {}
                properties:
                  a: {type: string, default: x}
              list:
                type: array
                items: {type: string, default: x}
          status:
            type: object
            default: {phase: New}
            properties:
              phase: {type: string}
    subresources:
      status: {}
    deprecated: true
---
apiVersion: example.org/v1
kind: Gadget
metadata: {name: case-0}
spec: null
---
apiVersion: example.org/v1
kind: Gadget
metadata: {name: case-1}
spec:
  replicas: null
  note: null
  optional: null
  inner: {}
  list: [a, null]
---
apiVersion: example.org/v1
kind: Gadget
metadata: {name: case-0}
spec: {replica: 2}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: orders.example.org}
spec:
  group: example.org
  scope: Cluster
  names: {kind: Order, plural: orders}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 8}}}
          spec:
            type: object
            required: [b, a]
            maxProperties: 2
            x-kubernetes-validations: [{rule: 'true'}]
            properties:
              a: {type: integer, minimum: 5, multipleOf: 2, enum: [6]}
              b: {type: string}
              c: {type: array, maxItems: 1, items: {type: string, pattern: ^a, format: date}}
---
apiVersion: example.org/v1
kind: Order
metadata: {name: many}
spec: {}
---
apiVersion: example.org/v1
kind: Order
metadata: {name: wrong}
spec: {a: 1}
---
apiVersion: example.org/v1
kind: Order
metadata: {name: items}
spec: {c: [b, c]}
---
apiVersion: example.org/v1
kind: Order
metadata: {name: crowded}
spec: {a: 1, b: 1, c: 1}
---
apiVersion: example.org/v1
kind: Order
metadata: {name: much-too-long}
spec: {a: 6, b: x}
---
apiVersion: example.org/v1
kind: Order
metadata: {name: Bad_Name}
spec: {a: 6}
---
apiVersion: example.org/v1
kind: Order
metadata: {name: text}
spec: abc
