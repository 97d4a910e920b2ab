// Broker plans a cluster through a running server. It is refused, applies the first patch that the
// refusal offers, and plans again.
//
// From this folder, with buf and Go's bin folder on the path:
//
//	go install google.golang.org/protobuf/cmd/protoc-gen-go@latest
//	go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@latest
//	buf generate
//	go mod tidy
//	go run . 127.0.0.1:50051
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	zoneplanv1 "example.com/broker/gen/zoneplan/v1"
)

// Every call is safe to retry.
const serviceConfig = `{
	"loadBalancingConfig": [{"round_robin": {}}],
	"methodConfig": [{
		"name": [{"service": "zoneplan.v1.PlannerService"}],
		"timeout": "60s",
		"retryPolicy": {
			"maxAttempts": 4,
			"initialBackoff": "1s",
			"maxBackoff": "15s",
			"backoffMultiplier": 3,
			"retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"]
		}
	}]
}`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: broker HOST:PORT")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address string) error {
	conn, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(serviceConfig))
	if err != nil {
		return err
	}
	defer conn.Close()
	planner := zoneplanv1.NewPlannerServiceClient(conn)

	cluster := &zoneplanv1.Cluster{
		Id:       "shop",
		Provider: "aws",
		Region:   "ca-west-1",
		Platform: zoneplanv1.Platform_PLATFORM_GARDENER,
		Pools: []*zoneplanv1.Pool{
			{Name: "main", Main: true, MachineTypes: []string{"m6i.large"}},
			{Name: "web", HighAvailability: true, MachineTypes: []string{"m8i.large"}},
		},
		// Without this, no remedy offers another machine type.
		MaxAlternatives: 3,
	}

	plan, err := planner.PlanPools(ctx, &zoneplanv1.PlanPoolsRequest{Cluster: cluster})
	if problem, remedy := firstPatch(err); remedy != nil {
		fmt.Println("refused:", problem.GetMessage())
		fmt.Println("applying:", remedy.GetMessage())
		if cluster, err = apply(remedy, cluster); err != nil {
			return fmt.Errorf("applying the patch: %w", err)
		}
		plan, err = planner.PlanPools(ctx, &zoneplanv1.PlanPoolsRequest{Cluster: cluster})
	}
	if err != nil {
		return fmt.Errorf("planning: %w", err)
	}

	for _, nodePool := range plan.GetNodePools() {
		fmt.Printf("%s: %s in %s\n", nodePool.GetName(),
			strings.Join(nodePool.GetResolvedMachineTypes(), " "),
			strings.Join(nodePool.GetZones(), " "))
	}
	return nil
}

// firstPatch returns a refusal's first remedy that has a patch, and the problem that it solves.
// Both are nil if err is no refusal, or no way out is in the request, as with a quota to raise.
func firstPatch(err error) (*zoneplanv1.Problem, *zoneplanv1.Remedy) {
	for _, detail := range status.Convert(err).Details() {
		problem, ok := detail.(*zoneplanv1.Problem)
		if !ok {
			continue
		}
		for _, remedy := range problem.GetRemedies() {
			if len(remedy.GetPatch()) > 0 {
				return problem, remedy
			}
		}
	}
	return nil, nil
}

// apply returns a copy of the cluster with the remedy's patch applied.
func apply(remedy *zoneplanv1.Remedy, cluster *zoneplanv1.Cluster) (*zoneplanv1.Cluster, error) {
	// As JSON, a remedy's patch is an RFC 6902 document.
	remedyJSON, err := protojson.Marshal(remedy)
	if err != nil {
		return nil, err
	}
	var decoded struct{ Patch jsonpatch.Patch }
	if err := json.Unmarshal(remedyJSON, &decoded); err != nil {
		return nil, err
	}

	before, err := protojson.Marshal(cluster)
	if err != nil {
		return nil, err
	}
	after, err := decoded.Patch.Apply(before)
	if err != nil {
		return nil, err
	}
	patched := &zoneplanv1.Cluster{}
	if err := protojson.Unmarshal(after, patched); err != nil {
		return nil, err
	}
	return patched, nil
}
