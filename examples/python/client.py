"""Plans a cluster through a running server, and reads the problems of one that cannot be placed.

From the repository's root:

    pip install -r examples/python/requirements.txt
    PYTHONPATH=proto python examples/python/client.py 127.0.0.1:50051
"""

import json
import sys
from typing import Any

import grpc
from grpc_status import rpc_status

# Compiled as it is imported, from the folder `proto` on the path.
API: tuple[Any, Any] = grpc.protos_and_services("zoneplan/v1/planner.proto")
MESSAGES, SERVICES = API

SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {
            "name": [{"service": "zoneplan.v1.PlannerService"}],
            "timeout": "60s",
            "retryPolicy": {
                "maxAttempts": 4,
                "initialBackoff": "1s",
                "maxBackoff": "15s",
                "backoffMultiplier": 3,
                "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED"],
            },
        }
    ],
}


def plan(channel: grpc.Channel, training_zones: int) -> None:
    pools = [
        {"name": "main", "main": True, "machine_types": ["m6i.large"]},
        {"name": "training", "zone_count": training_zones, "machine_types": ["g6e.xlarge"]},
    ]
    cluster = {"id": "shop", "provider": "aws", "region": "ap-northeast-2", "pools": pools}
    try:
        request = MESSAGES.PlanPoolsRequest(cluster=cluster)
        answer = SERVICES.PlannerServiceStub(channel).PlanPools(request)
    except grpc.RpcError as error:
        if not isinstance(error, grpc.Call) or error.code() != grpc.StatusCode.FAILED_PRECONDITION:
            raise
        for detail in rpc_status.from_call(error).details:
            problem = MESSAGES.Problem()
            if detail.Unpack(problem):
                print("refused:", problem.message)
        return
    for node_pool in answer.node_pools:
        print(f"{node_pool.name}:", *node_pool.zones)


def main() -> None:
    options = [("grpc.service_config", json.dumps(SERVICE_CONFIG))]
    with grpc.insecure_channel(sys.argv[1], options) as channel:
        plan(channel, training_zones=1)
        plan(channel, training_zones=3)


if __name__ == "__main__":
    main()
