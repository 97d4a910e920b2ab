version: v2
inputs:
  - directory: ../../proto
plugins:
  - local: protoc-gen-go
    out: gen
  - local: protoc-gen-go-grpc
    out: gen
