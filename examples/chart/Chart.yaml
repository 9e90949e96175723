apiVersion: v2
name: chart
description: An NRI plugin whose index does not survive being set in a values file.
version: 0.1.0
