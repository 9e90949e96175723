project:
  rego-version: 1

capabilities:
  plus:
    builtins:
      - {name: k8s.quantity.valid, type: function, decl: {args: [{type: any}], result: {type: boolean}}}
      - {name: k8s.quantity.number, type: function, decl: {args: [{type: any}], result: {type: number}}}
      - {name: k8s.quantity.add, type: function, decl: {args: [{type: any}], result: {type: string}}}
      - {name: k8s.quantity.sub, type: function, decl: {args: [{type: any}, {type: any}], result: {type: string}}}
      - {name: k8s.quantity.mul, type: function, decl: {args: [{type: any}, {type: any}], result: {type: string}}}
      - {name: k8s.quantity.compare, type: function, decl: {args: [{type: any}, {type: any}], result: {type: number}}}
      - {name: k8s.resources.add, type: function, decl: {args: [{type: any}], result: {type: any}}}
      - {name: k8s.label.valid_key, type: function, decl: {args: [{type: any}], result: {type: boolean}}}
      - {name: k8s.label.valid_value, type: function, decl: {args: [{type: any}], result: {type: boolean}}}
      - {name: k8s.selector.matches, type: function, decl: {args: [{type: any}, {type: any}], result: {type: boolean}}}
      - {name: k8s.tolerations.tolerate, type: function, decl: {args: [{type: any}, {type: any}], result: {type: boolean}}}
      - {name: k8s.pod.requests, type: function, decl: {args: [{type: any}], result: {type: any}}}
      - {name: k8s.pod.limits, type: function, decl: {args: [{type: any}], result: {type: any}}}
      - {name: k8s.quota.usage, type: function, decl: {args: [{type: any}], result: {type: any}}}
      - {name: k8s.quota.matches, type: function, decl: {args: [{type: any}, {type: any}], result: {type: boolean}}}
      - {name: k8s.node.matches, type: function, decl: {args: [{type: any}, {type: any}], result: {type: boolean}}}
      - {name: k8s.nodes.fit, type: function, decl: {args: [{type: any}, {type: any}, {type: any}], result: {type: any}}}

rules:
  idiomatic:
    # A library lives beside the one policy that imports it, but Gatekeeper needs its package under lib.
    directory-package-mismatch:
      level: ignore
    # The entry point of a ConstraintTemplate is always its violation rule.
    no-defined-entrypoint:
      level: ignore
