# Flow mappings, one to a document.
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: production}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop, labels: {tier: gold}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default, labels: {tier: gold}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
