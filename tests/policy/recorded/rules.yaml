# x-kubernetes-validations on creation and on update, and values that a tightened schema lets stay.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rules.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Rule, plural: rules}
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
              min: {type: integer, default: 0}
              max: {type: integer, default: 9}
              ratio:
                type: number
                x-kubernetes-validations:
                - {rule: self < 1.5}
              mode:
                type: string
                enum: [a, b, c]
                x-kubernetes-validations:
                - {rule: self == oldSelf, message: is immutable}
              first:
                type: string
                maxLength: 9
                x-kubernetes-validations:
                - {rule: oldSelf.hasValue() || self == 'new', optionalOldSelf: true}
              x-y: {type: integer}
              namespace: {type: string}
              every:
                type: string
                format: duration
                x-kubernetes-validations:
                - {rule: self >= duration('1m')}
              port:
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - {rule: self > 0}
              code:
                type: string
                pattern: ^a
                maxLength: 5
                x-kubernetes-validations:
                - {rule: self.size() > 1, messageExpression: '''too short: '' + self'}
              set:
                type: array
                maxItems: 5
                x-kubernetes-list-type: set
                items: {type: integer}
                x-kubernetes-validations:
                - {rule: self == oldSelf}
              labels:
                type: object
                maxProperties: 5
                additionalProperties:
                  type: integer
                  x-kubernetes-validations:
                  - {rule: self > 0}
              users:
                type: array
                maxItems: 5
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, maxLength: 9}
                    id:
                      type: integer
                      x-kubernetes-validations:
                      - {rule: self >= oldSelf}
              inner:
                type: object
                properties:
                  a: {type: integer}
                  b: {type: integer}
                x-kubernetes-validations:
                - {rule: self.a > 0, message: a must be positive}
                - {rule: '!has(self.b) || self.b != 1', reason: FieldValueForbidden, fieldPath: .b}
                - {rule: '!has(self.b) || self.b != 2', reason: FieldValueRequired, message: needed}
                - {rule: '!has(self.b) || self.b != 3', reason: FieldValueDuplicate}
            x-kubernetes-validations:
            - {rule: self.min <= self.max}
            - {rule: self.min != 10, message: not ten}
            - {rule: '!has(self.x__dash__y) || self.x__dash__y > 0'}
            - {rule: '!has(self.__namespace__) || self.namespace != ''x'''}
        x-kubernetes-validations:
        - {rule: self.metadata.name != 'root', message: reserved name}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-0}
spec: {min: 10}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-1}
spec: {ratio: 2}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-2}
spec: {first: old}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-3}
spec: {x-y: 0, namespace: x}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-4}
spec: {every: 5s}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-5}
spec: {port: http}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-6}
spec: {port: 0}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-7}
spec: {code: a}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-8}
spec: {code: b}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-9}
spec: {min: '1'}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-10}
spec: {mode: d}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-11}
spec:
  labels: {a.b: 0}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-12}
spec:
  inner: {}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-13}
spec:
  inner: {a: 1, b: 1}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-14}
spec:
  inner: {a: 1, b: 2}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: case-15}
spec:
  inner: {a: 1, b: 3}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: root}
spec: {}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec:
  mode: a
  first: new
  set: [1, 2]
  users:
  - {name: a, id: 5}
  - {name: b, id: 1}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec: {mode: b, first: other}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec:
  mode: a
  set: [2, 1]
  users:
  - {name: b, id: 2}
  - {name: a, id: 4}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec:
  set: [2, 3]
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec: {}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec: {mode: c, ratio: 1, code: aa}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rules.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Rule, plural: rules}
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
              min: {type: integer, default: 0}
              max: {type: integer, default: 9}
              ratio:
                type: number
                x-kubernetes-validations:
                - {rule: self < 0.5}
              mode:
                type: string
                enum: [a, b, c]
                x-kubernetes-validations:
                - {rule: self == oldSelf, message: is immutable}
              first:
                type: string
                maxLength: 9
                x-kubernetes-validations:
                - {rule: oldSelf.hasValue() || self == 'new', optionalOldSelf: true}
              x-y: {type: integer}
              namespace: {type: string}
              every:
                type: string
                format: duration
                x-kubernetes-validations:
                - {rule: self >= duration('1m')}
              port:
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - {rule: self > 0}
              code:
                type: string
                pattern: ^b
                maxLength: 5
                x-kubernetes-validations:
                - {rule: self.size() > 1, messageExpression: '''too short: '' + self'}
              set:
                type: array
                maxItems: 5
                x-kubernetes-list-type: set
                items: {type: integer}
                x-kubernetes-validations:
                - {rule: self == oldSelf}
              labels:
                type: object
                maxProperties: 5
                additionalProperties:
                  type: integer
                  x-kubernetes-validations:
                  - {rule: self > 0}
              users:
                type: array
                maxItems: 5
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, maxLength: 9}
                    id:
                      type: integer
                      x-kubernetes-validations:
                      - {rule: self >= oldSelf}
              inner:
                type: object
                properties:
                  a: {type: integer}
                  b: {type: integer}
                x-kubernetes-validations:
                - {rule: self.a > 0, message: a must be positive}
                - {rule: '!has(self.b) || self.b != 1', reason: FieldValueForbidden, fieldPath: .b}
                - {rule: '!has(self.b) || self.b != 2', reason: FieldValueRequired, message: needed}
                - {rule: '!has(self.b) || self.b != 3', reason: FieldValueDuplicate}
            x-kubernetes-validations:
            - {rule: self.min <= self.max}
            - {rule: self.min != 10, message: not ten}
            - {rule: '!has(self.x__dash__y) || self.x__dash__y > 0'}
            - {rule: '!has(self.__namespace__) || self.namespace != ''x'''}
        x-kubernetes-validations:
        - {rule: self.metadata.name != 'root', message: reserved name}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec: {mode: c, ratio: 1, code: aa, max: 8}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec: {mode: c, ratio: 1.25, code: aa}
---
apiVersion: example.org/v1
kind: Rule
metadata: {name: changing}
spec: {mode: c, ratio: 1, code: ab}
