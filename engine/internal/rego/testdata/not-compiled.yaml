# OPA's conformance cases that do not run compiled, by reason.
calls a function that only OPA's own tests define:
- v0 time/time caching
- v1 time/time caching
calls a network built-in, and those are off:
- v0 invalidkeyerror/invalid keys
- v0 invalidkeyerror/missing keys
- v0 net.lookup_ip_addr/localhost
- v0 net.lookup_ip_addr/simple ip4 returns that ip4
- v0 net.lookup_ip_addr/simple ip6 returns that ip6
- 'v0 withkeyword/builtin: http.send example'
- 'v0 withkeyword/builtin: nested, multiple mocks'
- v1 invalidkeyerror/invalid keys
- v1 invalidkeyerror/missing keys
- v1 net.lookup_ip_addr/localhost
- v1 net.lookup_ip_addr/simple ip4 returns that ip4
- v1 net.lookup_ip_addr/simple ip6 returns that ip6
- 'v1 withkeyword/builtin: http.send example'
- 'v1 withkeyword/builtin: nested, multiple mocks'
queries all of data, which a template cannot:
- v0 fix1863/is defined
- v0 topdowndynamicdispatch/dynamic dispatch
- v1 fix1863/is defined
- v1 topdowndynamicdispatch/dynamic dispatch
the compiled code hands this evaluation to the interpreter:
- 'v0 baseandvirtualdocs/base/virtual: conflicts'
- v0 data/nested integer
- v0 data/toplevel integer
- 'v1 baseandvirtualdocs/base/virtual: conflicts'
- v1 data/nested integer
- v1 data/toplevel integer
the compiler does not take a rule that is chosen by a variable:
- v0 ir/call-dynamic with mixed partial rules
- v0 ir/call-dynamic with mixed partial rules, ref heads
- v0 ir/call_dynamic in comprehension
- 'v0 negation/neg: ref with variable (hit) and virtual doc (miss))'
- 'v0 negation/neg: ref with variable (miss) and virtual doc (hit)'
- v0 partialobjectdoc/ref
- v1 ir/call-dynamic with mixed partial rules
- v1 ir/call-dynamic with mixed partial rules, ref heads
- v1 ir/call-dynamic with ref heads and unrelated rule (issue 7399)
- v1 ir/call_dynamic in comprehension
- 'v1 negation/neg: ref with variable (hit) and virtual doc (miss))'
- 'v1 negation/neg: ref with variable (miss) and virtual doc (hit)'
- v1 partialobjectdoc/ref
