# Strategic merge patches that each make the benchmark's Pod break one of the library's CEL policies for Pods, or two where they
# overlap. An API server finds every one valid. None is for the read-only root, since that sample exempts every image.
privilege escalation: {spec: {containers: [{name: app, securityContext: {allowPrivilegeEscalation: true}}]}}
no AppArmor: {spec: {securityContext: {appArmorProfile: {type: Unconfined}}}}
a capability: {spec: {containers: [{name: proxy, securityContext: {capabilities: {add: [NET_ADMIN]}}}]}}
a sysctl: {spec: {securityContext: {sysctls: [{name: kernel.msgmax, value: "65536"}]}}}
a high fsGroup: {spec: {securityContext: {fsGroup: 5000}}}
a host path: {spec: {volumes: [{name: logs, hostPath: {path: /var/log}}]}}
the host's processes: {spec: {hostPID: true}}
the host's network: {spec: {hostNetwork: true}}
a probe of another host: {spec: {containers: [{name: app, livenessProbe: {httpGet: {host: 127.0.0.1}}}]}}
a host process: {spec: {hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}}}
privileges: {spec: {initContainers: [{name: migrate, securityContext: {privileged: true, allowPrivilegeEscalation: true}}]}}
an unmasked /proc: {spec: {hostUsers: false, containers: [{name: app, securityContext: {procMount: Unmasked}}]}}
its own seccomp profile: {spec: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: other.json}}}}
no seccomp: {spec: {securityContext: {seccompProfile: {type: Unconfined}}}}
