# Runs `mangekyo check` once on each GPU node, into a folder of a shared volume. Kubernetes 1.29+.
# Set the lines marked CHANGE. Drain the nodes of other GPU work first: a pod takes all of its
# node's GPUs.
apiVersion: batch/v1
kind: Job
metadata:
  name: mangekyo-check
spec:
  completions: 4 # CHANGE: the number of nodes
  parallelism: 4 # CHANGE: the same, so that every node is taken before any is free again
  completionMode: Indexed
  backoffLimitPerIndex: 0 # a node that fails is neither tried again nor the end of the others
  activeDeadlineSeconds: 1800
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mangekyo-check
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: mangekyo-check
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: check
          image: mangekyo:0.1.0 # CHANGE: where you pushed the Dockerfile's image
          args:
            - check
            - --node=$(NODE_NAME)
            - --expect-gpus=8 # CHANGE: the GPUs in a node
            - --output=/results/accept
            - --no-save
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests:
              cpu: "4"
              memory: 8Gi
            limits:
              nvidia.com/gpu: 8 # CHANGE: the same, and amd.com/gpu for AMD's cards
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: mangekyo-results # CHANGE: a claim with ReadWriteMany
