apiVersion: v2
name: shiftwork
description: One AFL++ fuzzing campaign, with a coordinator, fuzzing workers and analyzers
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
