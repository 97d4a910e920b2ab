providers:
  aws:
    zonesDiscovery: true
accounts:
  aws:
    default: {}
    team-b: {roleArn: "arn:aws:iam::111122223333:role/zoneplan"}
    team-c: {secretDir: /var/run/secrets/zoneplan/team-c}
  callers:
    - {name: broker.example.org, accounts: ["*"], borrow: true}
    - {name: team-b.example.org, accounts: [team-b]}
secrets: [team-c]
tls:
  secretName: zoneplan-tls
serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::444455556666:role/zoneplan
