# CustomResourceDefinitions that the API server checks when they are applied.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad1s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad1, plural: bad1s}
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
              a: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad2s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad2, plural: bad2s}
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
              a: {type: array}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad3s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad3, plural: bad3s}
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
              a:
                type: array
                items: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad4s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad4, plural: bad4s}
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
              a: {type: text}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad5s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad5, plural: bad5s}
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
              a: {type: string, pattern: (}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad6s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad6, plural: bad6s}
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
              a:
                type: array
                uniqueItems: true
                items: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad7s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad7, plural: bad7s}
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
              a: {type: string}
            additionalProperties: false
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad8s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad8, plural: bad8s}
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
              a: {$ref: '#/x'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad9s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad9, plural: bad9s}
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
              a: {type: integer, default: x}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad10s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad10, plural: bad10s}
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
              a: {type: integer, minimum: 2, default: 1}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad11s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad11, plural: bad11s}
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
              a:
                type: object
                default: {b: 1}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad12s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad12, plural: bad12s}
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
              a:
                type: object
                default: {}
                required: [b]
                properties:
                  b: {type: string, default: x}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad13s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad13, plural: bad13s}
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
              a:
                type: integer
                default: 0
                x-kubernetes-validations:
                - {rule: self > 0}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad14s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad14, plural: bad14s}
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
              a:
                type: string
                anyOf:
                - {type: string, description: x}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad15s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad15, plural: bad15s}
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
              a: {type: string}
            oneOf:
            - properties:
                b: {minLength: 1}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad16s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad16, plural: bad16s}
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
              a: {type: object, x-kubernetes-embedded-resource: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad17s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad17, plural: bad17s}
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
              a:
                type: array
                x-kubernetes-list-type: map
                items: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad18s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad18, plural: bad18s}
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
              a:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [k]
                items:
                  type: object
                  properties:
                    k: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad19s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad19, plural: bad19s}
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
              a:
                type: array
                x-kubernetes-list-type: set
                items: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad20s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad20, plural: bad20s}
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
              a: {type: string, x-kubernetes-list-type: bag}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad21s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad21, plural: bad21s}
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
              a: {type: object, x-kubernetes-preserve-unknown-fields: false}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad22s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad22, plural: bad22s}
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
              a: {type: integer}
            x-kubernetes-validations:
            - {rule: self.b > 0}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad23s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad23, plural: bad23s}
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
              a: {type: integer}
            x-kubernetes-validations:
            - {rule: self.a == 'x', message: m, reason: FieldValueInvalid}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad24s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad24, plural: bad24s}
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
              a: {type: number}
            x-kubernetes-validations:
            - {rule: self.a == 1}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad25s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad25, plural: bad25s}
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
              a: {type: integer}
            x-kubernetes-validations:
            - {rule: self.a}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad26s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad26, plural: bad26s}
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
              a: {type: integer}
            x-kubernetes-validations:
            - {rule: 'true', messageExpression: self.a}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad27s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad27, plural: bad27s}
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
              a: {type: integer}
            x-kubernetes-validations:
            - {rule: 'true', messageExpression: self.b}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad28s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad28, plural: bad28s}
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
              a: {type: integer}
            x-kubernetes-validations:
            - {rule: 'true', messageExpression: '''is '' + string(self.a)'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad29s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad29, plural: bad29s}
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
              a: {type: string}
            x-kubernetes-validations:
            - {rule: 'true', messageExpression: '''is '' + self.a'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad30s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad30, plural: bad30s}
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
              a: {type: object}
              b: {type: object}
            x-kubernetes-validations:
            - {rule: self.a == self.b}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad31s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad31, plural: bad31s}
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
            x-kubernetes-validations:
            - {rule: ''}
            - {rule: 'true', message: 'a

                b'}
            - {rule: 'true &&

                true'}
            - {rule: 'true', reason: Bad}
            - {rule: 'true', fieldPath: .x}
            - {rule: 'true', message: ' '}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad32s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad32, plural: bad32s}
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
            x-kubernetes-validations:
            - {rule: 'true', optionalOldSelf: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad33s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad33, plural: bad33s}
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
              a:
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - {rule: 'true'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad34s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad34, plural: bad34s}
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
              a:
                type: array
                maxItems: 3
                items:
                  type: integer
                  x-kubernetes-validations:
                  - {rule: self == oldSelf}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad35s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad35, plural: bad35s}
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
              a:
                type: array
                items: {type: string}
                x-kubernetes-validations:
                - {rule: 'self.all(x, x.contains(''a''))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad36s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad36, plural: bad36s}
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
              a:
                type: array
                items: {type: string}
                x-kubernetes-validations:
                - {rule: 'self.all(x, x.startsWith(''a''))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad37s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad37, plural: bad37s}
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
              a:
                type: array
                items:
                  type: string
                  x-kubernetes-validations:
                  - {rule: self.matches('^a+$')}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad38s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad38, plural: bad38s}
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
              a:
                type: array
                maxItems: 100
                items: {type: string}
                x-kubernetes-validations:
                - {rule: 'self.all(x, x.matches(''^a+$''))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad39s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad39, plural: bad39s}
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
              a:
                type: array
                maxItems: 1100
                items: {type: integer}
                x-kubernetes-validations:
                - {rule: 'self.all(x, self.exists(y, y > x + 1))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad40s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad40, plural: bad40s}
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
              a:
                type: array
                items: {type: integer}
                x-kubernetes-validations:
                - {rule: 'self.all(x, x > 0 && x < 5)'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad41s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad41, plural: bad41s}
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
              a:
                type: array
                maxItems: 500
                items:
                  type: object
                  properties:
                    n: {type: string, maxLength: 253}
                x-kubernetes-validations:
                - {rule: 'self.all(x, self.exists_one(y, has(y.n) && y.n == x.n))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad42s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad42, plural: bad42s}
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
              a:
                type: array
                maxItems: 2000
                items: {type: string, maxLength: 10}
                x-kubernetes-validations:
                - {rule: 'self.all(x, self.filter(y, y == x).size() == 1 && x in self.map(y, y))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad43s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad43, plural: bad43s}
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
              a:
                type: object
                additionalProperties: {type: string}
                x-kubernetes-validations:
                - {rule: 'self.all(k, k.matches(''^a+$''))'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad44s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad44, plural: bad44s}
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
              a:
                type: array
                items: {type: string}
                x-kubernetes-validations:
                - {rule: 'oldSelf.all(x, x in self)'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: other.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad45, plural: bad45s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad46s.example.org}
spec:
  group: example.org
  scope: Global
  names: {kind: Bad46, plural: bad46s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad47s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad47, plural: bad47s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
  preserveUnknownFields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad48s.example}
spec:
  group: example
  scope: Namespaced
  names: {kind: Bad48, plural: bad48s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad49s.a.k8s.io}
spec:
  group: a.k8s.io
  scope: Namespaced
  names: {kind: Bad49, plural: bad49s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad50s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names:
    kind: ''
    plural: bad50s
    shortNames: [A]
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad51s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad51, plural: bad51s}
  versions:
  - {name: v1, served: true, storage: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad52s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad52, plural: bad52s}
  versions:
  - name: '1'
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad53s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad53, plural: bad53s}
  versions:
  - name: v1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad54s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad54, plural: bad54s}
  versions: []
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad55s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad55, plural: bad55s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
  - name: v2
    served: true
    storage: false
    schema:
      openAPIV3Schema: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad56s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad56, plural: bad56s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
          metadata:
            type: object
            properties:
              labels: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad57s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad57, plural: bad57s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
        x-kubernetes-validations:
        - {rule: has(self.metadata.labels)}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad58s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad58, plural: bad58s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
  conversion: {strategy: Webhook}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad59s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad59, plural: bad59s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
    additionalPrinterColumns:
    - {name: A, type: text, jsonPath: spec.a}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bad60s.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Bad60, plural: bad60s}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
    subresources:
      scale: {specReplicasPath: .replicas, statusReplicasPath: ''}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fixeds.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Fixed, plural: fixeds}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fixeds.example.org}
spec:
  group: example.org
  scope: Cluster
  names: {kind: Fixed, plural: fixeds}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object}
