image: registry.example.com/nri/cache-tuner:0.7.2
# Helm reads this as a float, and the same number from --set as an integer.
index: 35
