package template_test

import (
	"fmt"
	"testing"

	"github.com/kloi/kloi/providers/template"
)

// changeOf compares two versions of one resource, given what follows its Type in flow YAML.
func changeOf(t *testing.T, resourceType, before, after string) template.ResourceChange {
	t.Helper()
	diff := template.Compare(evaluateResource(t, resourceType, before), evaluateResource(t, resourceType, after), template.CompareOptions{})
	if len(diff.Resources) != 1 {
		t.Fatalf("got %d changed resources, want 1", len(diff.Resources))
	}
	return diff.Resources[0]
}

func evaluateResource(t *testing.T, resourceType, body string) *template.Evaluated {
	t.Helper()
	parsed, err := template.Parse(fmt.Sprintf("Resources:\n  It: {Type: 'AWS::%s', %s}\n", resourceType, body))
	if err != nil {
		t.Fatal(err)
	}
	evaluated, err := parsed.Evaluate(template.Inputs{Account: "123456789012", Region: "eu-west-1", StackName: "test"})
	if err != nil {
		t.Fatal(err)
	}
	return evaluated
}

// The third column is the property's "Update requires" line in
// doc_source/aws-resource-SERVICE-TYPE.md of awsdocs/aws-cloudformation-user-guide.
func TestVerdictsAgreeWithTheUserGuide(t *testing.T) {
	const none, some, replacement = "No interruption", "Some interruptions", "Replacement"
	for _, c := range []struct{ resourceType, property, requires, before, after string }{
		{"RDS::DBInstance", "AllocatedStorage", none, "20", "50"},
		{"RDS::DBInstance", "AutoMinorVersionUpgrade", some, "true", "false"},
		{"RDS::DBInstance", "BackupRetentionPeriod", some, "1", "14"},
		{"RDS::DBInstance", "CharacterSetName", replacement, "AL32UTF8", "UTF8"},
		{"RDS::DBInstance", "DBClusterIdentifier", replacement, "one", "two"},
		{"RDS::DBInstance", "DBInstanceClass", some, "db.t4g.micro", "db.m6g.large"},
		{"RDS::DBInstance", "DBInstanceIdentifier", replacement, "one", "two"},
		{"RDS::DBInstance", "DBName", replacement, "one", "two"},
		{"RDS::DBInstance", "DBParameterGroupName", some, "one", "two"},
		{"RDS::DBInstance", "DBSubnetGroupName", replacement, "one", "two"},
		{"RDS::DBInstance", "DeletionProtection", none, "false", "true"},
		{"RDS::DBInstance", "EngineVersion", none, "'16.3'", "'16.4'"},
		{"RDS::DBInstance", "KmsKeyId", replacement, "one", "two"},
		{"RDS::DBInstance", "MasterUsername", replacement, "one", "two"},
		{"RDS::DBInstance", "MasterUserPassword", none, "one", "two"},
		{"RDS::DBInstance", "MultiAZ", some, "false", "true"},
		{"RDS::DBInstance", "PreferredBackupWindow", none, "'02:00-03:00'", "'04:00-05:00'"},
		{"RDS::DBInstance", "PreferredMaintenanceWindow", some, "'sun:02:00-sun:03:00'", "'mon:02:00-mon:03:00'"},
		{"RDS::DBInstance", "PubliclyAccessible", none, "true", "false"},
		{"RDS::DBInstance", "StorageEncrypted", replacement, "false", "true"},
		{"RDS::DBInstance", "StorageType", some, "gp2", "gp3"},
		{"RDS::DBInstance", "VPCSecurityGroups", none, "[sg-1]", "[sg-1, sg-2]"},
		{"DynamoDB::Table", "BillingMode", none, "PROVISIONED", "PAY_PER_REQUEST"},
		{"DynamoDB::Table", "GlobalSecondaryIndexes", none, "[{IndexName: a}]", "[{IndexName: a}, {IndexName: b, KeySchema: [{AttributeName: b}]}]"},
		{"DynamoDB::Table", "KeySchema", replacement, "[{AttributeName: a, KeyType: HASH}]", "[{AttributeName: b, KeyType: HASH}]"},
		{"DynamoDB::Table", "SSESpecification", some, "{SSEEnabled: false}", "{SSEEnabled: true}"},
		{"DynamoDB::Table", "StreamSpecification", none, "{StreamViewType: KEYS_ONLY}", "{StreamViewType: NEW_IMAGE}"},
		{"DynamoDB::Table", "TableName", replacement, "one", "two"},
		{"DocDB::DBCluster", "DBClusterIdentifier", replacement, "one", "two"},
		{"DocDB::DBCluster", "MasterUsername", replacement, "one", "two"},
		{"DocDB::DBCluster", "Port", none, "27017", "27018"},
		{"DocDB::DBCluster", "PreferredBackupWindow", none, "'02:00-03:00'", "'04:00-05:00'"},
		{"DocDB::DBCluster", "SnapshotIdentifier", replacement, "one", "two"},
		{"Neptune::DBInstance", "AvailabilityZone", replacement, "eu-west-1a", "eu-west-1b"},
		{"Neptune::DBInstance", "DBParameterGroupName", none, "one", "two"},
		{"Neptune::DBInstance", "PreferredMaintenanceWindow", none, "'sun:02:00-sun:03:00'", "'mon:02:00-mon:03:00'"},
		{"ElastiCache::ReplicationGroup", "AuthToken", some, "one", "two"},
		{"ElastiCache::ReplicationGroup", "CacheNodeType", none, "cache.t3.micro", "cache.t3.small"},
		{"ElastiCache::ReplicationGroup", "CacheSubnetGroupName", replacement, "one", "two"},
		{"ElastiCache::ReplicationGroup", "NumCacheClusters", none, "2", "3"},
		{"ElastiCache::ReplicationGroup", "Port", replacement, "6379", "6380"},
		{"OpenSearchService::Domain", "ClusterConfig", none, "{InstanceCount: 1}", "{InstanceCount: 3}"},
		{"OpenSearchService::Domain", "DomainName", replacement, "one", "two"},
		{"OpenSearchService::Domain", "VPCOptions", some, "{SubnetIds: [a]}", "{SubnetIds: [a, b]}"},
		{"EFS::FileSystem", "Encrypted", replacement, "false", "true"},
		{"EFS::FileSystem", "LifecyclePolicies", none, "[{TransitionToIA: AFTER_7_DAYS}]", "[{TransitionToIA: AFTER_30_DAYS}]"},
		{"EFS::FileSystem", "PerformanceMode", replacement, "generalPurpose", "maxIO"},
		{"EFS::FileSystem", "ThroughputMode", none, "bursting", "elastic"},
		{"EC2::Volume", "Size", none, "10", "20"},
		{"EC2::Volume", "VolumeType", none, "gp2", "gp3"},
		{"EC2::VPC", "CidrBlock", replacement, "10.0.0.0/16", "10.1.0.0/16"},
		{"EC2::VPC", "EnableDnsHostnames", none, "false", "true"},
		{"ECR::Repository", "ImageTagMutability", none, "MUTABLE", "IMMUTABLE"},
		{"ECR::Repository", "RepositoryName", replacement, "one", "two"},
		{"SQS::Queue", "FifoQueue", replacement, "false", "true"},
		{"SQS::Queue", "KmsMasterKeyId", none, "one", "two"},
		{"SQS::Queue", "QueueName", replacement, "one", "two"},
		{"SQS::Queue", "VisibilityTimeout", none, "30", "60"},
	} {
		t.Run(c.resourceType+"."+c.property, func(t *testing.T) {
			want := template.Modify
			if c.requires == replacement {
				want = template.Replace
			}
			body := "Properties: {" + c.property + ": %s}"
			if got := changeOf(t, c.resourceType, fmt.Sprintf(body, c.before), fmt.Sprintf(body, c.after)).Action; got != want {
				t.Errorf("got %s, but the guide says %q", got, c.requires)
			}
		})
	}
}

// These follow the guide's prose and, for RDS, the handlers that AWS publishes.
func TestConditionalPropertiesAreSettledByTheirValues(t *testing.T) {
	const (
		id     = "{AttributeName: id, AttributeType: S}"
		modify = template.Modify
		maybe  = template.MayReplace
		gone   = template.Replace
	)
	for _, c := range []struct {
		resourceType, before, after, updatePolicy string
		want                                      template.Action
	}{
		{"RDS::DBInstance", "Engine: mysql", "Engine: postgres", "", gone},
		{"RDS::DBInstance", "Engine: oracle-ee", "Engine: oracle-ee-cdb", "", modify},
		{"RDS::DBInstance", "DBSnapshotIdentifier: one", "DBSnapshotIdentifier: two", "", gone},
		{"RDS::DBInstance", "DBSnapshotIdentifier: one", "DBSnapshotIdentifier: ''", "", maybe},
		{"RDS::DBInstance", "Iops: 1", "DBSnapshotIdentifier: one", "", gone},
		{"RDS::DBInstance", "SourceDBInstanceIdentifier: one", "Iops: 1", "", modify},
		{"RDS::DBInstance", "AvailabilityZone: a", "AvailabilityZone: b", "", gone},
		{"RDS::DBInstance", "Iops: 1", "PerformanceInsightsKMSKeyId: one", "", modify},
		{"RDS::DBInstance", "PerformanceInsightsKMSKeyId: one", "PerformanceInsightsKMSKeyId: two", "", maybe},
		{"RDS::DBCluster", "Engine: aurora", "Engine: aurora-mysql", "", modify},
		{"RDS::DBCluster", "Engine: aurora-mysql", "Engine: aurora-postgresql", "", gone},
		{"RDS::DBCluster", "GlobalClusterIdentifier: one", "Port: 1", "", modify},
		{"DynamoDB::Table", "AttributeDefinitions: [" + id + "]", "AttributeDefinitions: [{AttributeName: at, AttributeType: 'N'}, " + id + "]", "", modify},
		{"DynamoDB::Table", "AttributeDefinitions: [" + id + "]", "AttributeDefinitions: [{AttributeName: id, AttributeType: B}]", "", gone},
		{"EC2::VPC", "InstanceTenancy: dedicated", "InstanceTenancy: default", "", modify},
		{"EC2::VPC", "InstanceTenancy: default", "InstanceTenancy: dedicated", "", gone},
		{"OpenSearchService::Domain", "EngineVersion: OpenSearch_1.3", "EngineVersion: OpenSearch_2.5", "", gone},
		{"OpenSearchService::Domain", "EngineVersion: OpenSearch_1.3", "EngineVersion: OpenSearch_2.5", "EnableVersionUpgrade: true", modify},
		{"OpenSearchService::Domain", "VPCOptions: {SubnetIds: [a]}", "IPAddressType: ipv4", "", gone},
		{"OpenSearchService::Domain", "EncryptionAtRestOptions: {KmsKeyId: a}", "EncryptionAtRestOptions: {KmsKeyId: b}", "", maybe},
		{"ElastiCache::ReplicationGroup", "NumNodeGroups: 2", "NumNodeGroups: 3", "UseOnlineResharding: false", gone},
		{"ElastiCache::ReplicationGroup", "NumNodeGroups: 2", "NumNodeGroups: 3", "UseOnlineResharding: true", modify},
		{"AutoScaling::AutoScalingGroup", "LaunchTemplate: {Version: 1}", "LaunchTemplate: {Version: 2}", "", modify},
		{"AutoScaling::AutoScalingGroup", "LaunchTemplate: {Version: 1}", "LaunchTemplate: {Version: 2}", "AutoScalingReplacingUpdate: {WillReplace: true}", gone},
		{"AutoScaling::AutoScalingGroup", "PlacementGroup: a", "PlacementGroup: b", "AutoScalingReplacingUpdate: {WillReplace: true}", gone},
		{"AppSync::GraphQLApi", "Name: a", "Name: a, Visibility: GLOBAL", "", maybe},
		{"RDS::DBInstance", "DBSnapshotIdentifier: ''", "Iops: 1", "", maybe},
		{"RDS::DBInstance", "Iops: 1", "DBSnapshotIdentifier: ''", "", maybe},
		{"DynamoDB::Table", "AttributeDefinitions: [" + id + ", {AttributeName: at, AttributeType: B}]",
			"AttributeDefinitions: [{AttributeName: at, AttributeType: S}, {AttributeName: id, AttributeType: B}]", "", gone},
		{"ElasticLoadBalancing::LoadBalancer", "Subnets: [a]", "Subnets: [a, b]", "", modify},
		{"ElasticLoadBalancing::LoadBalancer", "Subnets: [a]", "Subnets: []", "", gone},
		{"EC2::Instance", "BlockDeviceMappings: [{Ebs: {VolumeSize: 8}}]", "BlockDeviceMappings: [{Ebs: {VolumeSize: 9}}]", "", gone},
		{"EC2::Instance", "BlockDeviceMappings: [{Ebs: {VolumeSize: 8}}]", "BlockDeviceMappings: [{Ebs: {VolumeSize: 8, DeleteOnTermination: false}}]", "", modify},
		// It depends on the image's root device, which no template shows.
		{"EC2::Instance", "InstanceType: t3.micro", "InstanceType: t3.small", "", maybe},
		// Below, above and beside a property that is set only at creation.
		{"MSK::Cluster", "BrokerNodeGroupInfo: {ClientSubnets: [a]}", "BrokerNodeGroupInfo: {ClientSubnets: [b]}", "", gone},
		{"MSK::Cluster", "BrokerNodeGroupInfo: {ClientSubnets: [1.10]}", "BrokerNodeGroupInfo: {ClientSubnets: ['1.10']}", "", maybe},
		{"MSK::Cluster", "BrokerNodeGroupInfo: {ClientSubnets: [a]}", "KafkaVersion: a", "", gone},
		{"MSK::Cluster", "BrokerNodeGroupInfo: {ClientSubnets: [a]}", "BrokerNodeGroupInfo: !ImportValue a", "", maybe},
		{"MSK::Cluster", "BrokerNodeGroupInfo: {ClientSubnets: [a]}", "BrokerNodeGroupInfo: {ClientSubnets: [a], InstanceType: b}", "", modify},
		{"EKS::Cluster", "KubernetesNetworkConfig: {IpFamily: ipv4}", "KubernetesNetworkConfig: {IpFamily: ipv6}", "", gone},
		// Older editions of the guide say Replacement.
		{"RDS::DBInstance", "Port: 5432", "Port: 5433", "", modify},
		{"DocDB::DBCluster", "EngineVersion: 4.0.0", "EngineVersion: 5.0.0", "", modify},
		{"ElastiCache::ReplicationGroup", "Engine: redis", "Engine: valkey", "", modify},
		{"RedshiftServerless::Namespace", "Tags: [{Key: a}]", "Tags: [{Key: b}]", "", modify},
		{"DynamoDB::Table", "LocalSecondaryIndexes: [{IndexName: a}]", "LocalSecondaryIndexes: [{IndexName: b}]", "", maybe},
	} {
		t.Run(c.resourceType+" "+c.before+" to "+c.after, func(t *testing.T) {
			body := "UpdatePolicy: {" + c.updatePolicy + "}, Properties: {%s}"
			if got := changeOf(t, c.resourceType, fmt.Sprintf(body, c.before), fmt.Sprintf(body, c.after)).Action; got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
