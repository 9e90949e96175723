#!/bin/sh
# Runs a command in a network namespace that has only loopback, so that another
# project's binary can reach nothing and be reached by nothing. Needs Linux.
set -eu
[ "$(id -u)" = 0 ] && user= || user=--map-root-user
exec unshare --net $user sh -c 'ip link set lo up && exec "$@"' sh "$@"
