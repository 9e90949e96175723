project:
  rego-version: 1

rules:
  idiomatic:
    # A library lives beside the one policy that imports it, but Gatekeeper needs its package under lib.
    directory-package-mismatch:
      level: ignore
    # The entry point of a ConstraintTemplate is always its violation rule.
    no-defined-entrypoint:
      level: ignore
  imports:
    unresolved-reference:
      level: error
      # The engine supplies the inventory.
      except-paths: [data.inventory, data.inventory.**]
  style:
    # The reviewed object is ambient in a template, so helpers read it rather than pass it along.
    external-reference:
      level: ignore
    # Each violation rule stands with its own helpers.
    messy-rule:
      level: ignore
