# Each case takes one resource, named It, through create, update and replace.
#
# with     the resources under "shared" that it needs
# read     the calls to moto whose answers a step's "shows" are found in; what
#          one step shows must be gone after the next
# outputs  attributes; each is $Name in "read" and "shows", like the resources
# unique   a second resource with the last step's properties must be refused
shared:
  Machine: {Type: AWS::EC2::Instance, Properties: {ImageId: ami-12c6146b, AvailabilityZone: us-east-1a}}
  Machine2: {Type: AWS::EC2::Instance, Properties: {ImageId: ami-12c6146b, AvailabilityZone: us-east-1a}}
  Address: {Type: AWS::EC2::EIP}
  Disk: {Type: AWS::EC2::Volume, Properties: {AvailabilityZone: us-east-1a, Size: 1}}
  Firewall: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: first}}
  Firewall2: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: second}}
  Launch: {Type: AWS::AutoScaling::LaunchConfiguration, Properties: {ImageId: ami-12c6146b, InstanceType: t3.nano}}
  Launch2: {Type: AWS::AutoScaling::LaunchConfiguration, Properties: {ImageId: ami-12c6146b, InstanceType: t3.micro}}
  Fleet: &fleet
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {LaunchConfigurationName: {Ref: Launch}, MinSize: 0, MaxSize: 1, AvailabilityZones: [us-east-1a]}
  Fleet2: *fleet
  Balancer:
    Type: AWS::ElasticLoadBalancing::LoadBalancer
    Properties: {AvailabilityZones: [us-east-1a], Listeners: [{LoadBalancerPort: 80, InstancePort: 80, Protocol: HTTP}]}
  Ann: {Type: AWS::IAM::User}
  Bob: {Type: AWS::IAM::User}
  Team: {Type: AWS::IAM::Group}
  Team2: {Type: AWS::IAM::Group}
  Job: &role
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: &trust {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]}
  Job2: *role
  Profile: {Type: AWS::IAM::InstanceProfile, Properties: {Roles: [{Ref: Job}]}}
  Reading:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument: &get {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "*"}]}
  Writing:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument: &put {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "s3:PutObject", Resource: "*"}]}
  Files: {Type: AWS::S3::Bucket}
  Files2: {Type: AWS::S3::Bucket}

cases:
- type: AWS::AutoScaling::AutoScalingGroup
  with: [Launch, Launch2, Balancer]
  read: [autoscaling DescribeAutoScalingGroups]
  outputs: {Arn: AutoScalingGroupARN}
  unique: true
  create:
    properties: {LaunchConfigurationName: {Ref: Launch}, MinSize: "1", MaxSize: "2", Cooldown: "45", AvailabilityZones: [us-east-1a],
      LoadBalancerNames: [{Ref: Balancer}], Tags: [{Key: old, Value: one, PropagateAtLaunch: false}]}
    shows: [MaxSize=2, DefaultCooldown=45, LoadBalancerNames=$Balancer, Key=old, AutoScalingGroups.LaunchConfigurationName=$Launch]
  update:
    properties: {LaunchConfigurationName: {Ref: Launch2}, MinSize: 1, MaxSize: 3, Cooldown: 45, HealthCheckType: ELB, HealthCheckGracePeriod: 90,
      AvailabilityZones: [us-east-1a], Tags: [{Key: new, Value: two, PropagateAtLaunch: true}]}
    shows: [MaxSize=3, DefaultCooldown=45, HealthCheckType=ELB, HealthCheckGracePeriod=90, Key=new, AutoScalingGroups.LaunchConfigurationName=$Launch2]
  replace:
    properties: {AutoScalingGroupName: named, LaunchConfigurationName: {Ref: Launch}, MinSize: 0, MaxSize: 4, DesiredCapacity: 2, AvailabilityZones: [us-east-1b]}
    shows: [AutoScalingGroupName=named, DesiredCapacity=2, AutoScalingGroupARN=$Arn]

- type: AWS::AutoScaling::LaunchConfiguration
  with: [Firewall, Job, Profile]
  read: [autoscaling DescribeLaunchConfigurations]
  unique: true
  create:
    properties: {ImageId: ami-12c6146b, InstanceType: t3.nano, InstanceMonitoring: false, EbsOptimized: true, KernelId: aki-1, RamDiskId: ari-1,
      IamInstanceProfile: {Ref: Profile}, SecurityGroups: [{Ref: Firewall}], UserData: {"Fn::Base64": hello},
      BlockDeviceMappings: [{DeviceName: /dev/sdf, Ebs: {VolumeSize: 7}}]}
    shows: [InstanceType=t3.nano, Enabled=false, EbsOptimized=true, KernelId=aki-1, RamdiskId=ari-1, IamInstanceProfile=$Profile,
      SecurityGroups=$Firewall, UserData=aGVsbG8=, VolumeSize=7]
  replace:
    properties: {LaunchConfigurationName: named, ImageId: ami-12c6146b, InstanceType: t3.micro}
    shows: [LaunchConfigurationName=named, InstanceType=t3.micro]

- type: AWS::AutoScaling::ScalingPolicy
  with: [Launch, Fleet, Fleet2]
  read: [autoscaling DescribePolicies]
  outputs: {Name: PolicyName}
  create:
    properties: {AutoScalingGroupName: {Ref: Fleet}, AdjustmentType: ChangeInCapacity, ScalingAdjustment: "-1", Cooldown: 30}
    shows: [ScalingAdjustment=-1, Cooldown=30]
  update:
    properties: {AutoScalingGroupName: {Ref: Fleet}, AdjustmentType: ExactCapacity, ScalingAdjustment: 2, Cooldown: 40}
    shows: [ScalingAdjustment=2, Cooldown=40, AdjustmentType=ExactCapacity]
  replace:
    properties: {AutoScalingGroupName: {"Fn::GetAtt": [Fleet2, AutoScalingGroupARN]}, AdjustmentType: ChangeInCapacity, ScalingAdjustment: 3}
    shows: [AutoScalingGroupName=$Fleet2, PolicyARN=$It, PolicyName=$Name]

- type: AWS::CloudWatch::Alarm
  read: [monitoring DescribeAlarms, monitoring ListTagsForResource ResourceARN=$Arn]
  outputs: {Arn: Arn}
  unique: true
  create:
    properties: {Namespace: AWS/EC2, MetricName: CPUUtilization, Statistic: Average, Period: "60", EvaluationPeriods: "2", Threshold: "80.5",
      ComparisonOperator: GreaterThanThreshold, Unit: Percent, Dimensions: [{Name: InstanceId, Value: i-1}], AlarmActions: ["arn:aws:sns:us-east-1:123456789012:page"],
      Tags: [{Key: old, Value: one}]}
    shows: [Threshold=80.5, Unit=Percent, Dimensions.Value=i-1, "AlarmActions=arn:aws:sns:us-east-1:123456789012:page", Key=old]
  update:
    properties: {Namespace: AWS/EC2, MetricName: CPUUtilization, Statistic: Maximum, Period: 300, EvaluationPeriods: 2, Threshold: 10.5,
      ComparisonOperator: LessThanThreshold, ActionsEnabled: false, AlarmDescription: quiet, Tags: [{Key: new, Value: two}]}
    shows: [Threshold=10.5, Statistic=Maximum, ActionsEnabled=false, AlarmDescription=quiet, Key=new]
  replace:
    properties: {AlarmName: named, Namespace: Own, MetricName: M, Statistic: Sum, Period: 60, EvaluationPeriods: 1, Threshold: 1, ComparisonOperator: LessThanThreshold}
    shows: [AlarmName=named, AlarmArn=$Arn]

- type: AWS::EC2::EIP
  with: [Machine, Machine2]
  read: [ec2 DescribeAddresses PublicIp.1=$It]
  outputs: {Allocation: AllocationId}
  create:
    properties: {InstanceId: {Ref: Machine}, Tags: [{Key: old, Value: one}]}
    shows: [instanceId=$Machine, key=old]
  update:
    properties: {InstanceId: {Ref: Machine2}, Domain: vpc, Tags: [{Key: new, Value: two}]}
    shows: [instanceId=$Machine2, key=new]

- type: AWS::EC2::EIPAssociation
  with: [Address, Machine, Machine2]
  read: [ec2 DescribeAddresses]
  unique: true
  create:
    properties: {EIP: {Ref: Address}, InstanceId: {Ref: Machine}}
    shows: [instanceId=$Machine]
  replace:
    properties: {AllocationId: {"Fn::GetAtt": [Address, AllocationId]}, InstanceId: {Ref: Machine2}}
    shows: [instanceId=$Machine2, associationId=$It]

# moto decodes updated user data once more than AWS does, so the data is itself base64.
- type: AWS::EC2::Instance
  with: [Firewall, Firewall2, Job, Profile, Disk]
  read:
  - ec2 DescribeInstances InstanceId.1=$It
  - ec2 DescribeInstanceAttribute InstanceId=$It&Attribute=userData
  - ec2 DescribeVolumes VolumeId.1=$Disk
  - ec2 DescribeIamInstanceProfileAssociations
  outputs: {Zone: AvailabilityZone, Ip: PrivateIp, Dns: PrivateDnsName, PublicIp: PublicIp, PublicDns: PublicDnsName}
  create:
    properties: {ImageId: ami-12c6146b, AvailabilityZone: us-east-1a, InstanceType: t3.nano, UserData: {"Fn::Base64": b25l},
      SecurityGroupIds: [{"Fn::GetAtt": [Firewall, GroupId]}], Tags: [{Key: old, Value: one}], Volumes: [{VolumeId: {Ref: Disk}, Device: /dev/sdf}]}
    shows: [instanceType=t3.nano, key=old, device=/dev/sdf]
  update:
    properties: {ImageId: ami-12c6146b, AvailabilityZone: us-east-1a, InstanceType: t3.micro, UserData: {"Fn::Base64": dHdv}, IamInstanceProfile: {Ref: Profile},
      SecurityGroupIds: [{"Fn::GetAtt": [Firewall2, GroupId]}], Tags: [{Key: new, Value: two}], Volumes: [{VolumeId: {Ref: Disk}, Device: /dev/sdg}]}
    shows: [instanceType=t3.micro, userData.value=dHdv, groupName=$Firewall2, key=new, device=/dev/sdg, "iamInstanceProfile.arn=arn:aws:iam::123456789012:instance-profile/$Profile"]
  replace:
    properties: {ImageId: ami-12c6146b, AvailabilityZone: us-east-1a, Monitoring: true, SecurityGroups: [{Ref: Firewall}],
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 9, DeleteOnTermination: true}}], Volumes: [{VolumeId: {Ref: Disk}, Device: /dev/sdh}]}
    shows: [monitoring.state=enabled, instanceState.name=running, device=/dev/sdh, attachmentSet.instanceId=$It, availabilityZone=$Zone,
      privateIpAddress=$Ip, privateDnsName=$Dns, ipAddress=$PublicIp, dnsName=$PublicDns]

- type: AWS::EC2::SecurityGroup
  with: [Firewall]
  read: [ec2 DescribeSecurityGroups GroupId.1=$Id]
  outputs: {Id: GroupId, Vpc: VpcId}
  unique: true
  create:
    properties: {GroupDescription: web, Tags: [{Key: old, Value: one}], SecurityGroupIngress: [
      {IpProtocol: tcp, FromPort: "22", ToPort: "22", CidrIp: 10.0.0.0/8, Description: before},
      {IpProtocol: tcp, FromPort: 80, ToPort: 80, SourceSecurityGroupName: {Ref: Firewall}}]}
    shows: [description=before, fromPort=80, cidrIp=0.0.0.0/0, key=old]
  update:
    properties: {GroupDescription: web, Tags: [{Key: new, Value: two}],
      SecurityGroupIngress: [{IpProtocol: "6", FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8, Description: after}],
      SecurityGroupEgress: [{IpProtocol: udp, FromPort: 53, ToPort: 53, CidrIp: 10.0.0.2/32}]}
    shows: [description=after, ipPermissionsEgress.fromPort=53, key=new]
  replace:
    properties: {GroupDescription: other, GroupName: named}
    shows: [groupName=$It, groupDescription=other, vpcId=$Vpc]

- type: AWS::EC2::SecurityGroupIngress
  with: [Firewall, Firewall2]
  read: [ec2 DescribeSecurityGroups GroupName.1=$Firewall]
  unique: true
  create:
    properties: {GroupName: {Ref: Firewall}, IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8, Description: before}
    shows: [description=before]
  update:
    properties: {GroupName: {Ref: Firewall}, IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8, Description: after}
    shows: [description=after]
  replace:
    properties: {GroupId: {"Fn::GetAtt": [Firewall, GroupId]}, IpProtocol: tcp, FromPort: 80, ToPort: 80, SourceSecurityGroupName: {Ref: Firewall2}}
    shows: [fromPort=80]

- type: AWS::EC2::Volume
  read: [ec2 DescribeVolumes VolumeId.1=$It]
  outputs: {Id: VolumeId}
  create:
    properties: {AvailabilityZone: us-east-1b, Size: "3", VolumeType: standard, Encrypted: true, Tags: [{Key: old, Value: one}]}
    shows: [size=3, volumeType=standard, key=old]
  update:
    properties: {AvailabilityZone: us-east-1b, Size: 4, VolumeType: gp2, Encrypted: true, Tags: [{Key: new, Value: two}]}
    shows: [size=4, volumeType=gp2, key=new]

- type: AWS::EC2::VolumeAttachment
  with: [Disk, Machine, Machine2]
  read: [ec2 DescribeVolumes VolumeId.1=$Disk]
  unique: true
  create:
    properties: {VolumeId: {Ref: Disk}, InstanceId: {Ref: Machine}, Device: /dev/sdf}
    shows: [instanceId=$Machine, device=/dev/sdf]
  replace:
    properties: {VolumeId: {Ref: Disk}, InstanceId: {Ref: Machine2}, Device: /dev/sdg}
    shows: [instanceId=$Machine2, device=/dev/sdg]

- type: AWS::ElasticLoadBalancing::LoadBalancer
  with: [Machine, Machine2]
  read:
  - elasticloadbalancing DescribeLoadBalancers
  - elasticloadbalancing DescribeLoadBalancerAttributes LoadBalancerName=$It
  - elasticloadbalancing DescribeTags LoadBalancerNames.member.1=$It
  outputs: {Dns: DNSName, Zone: CanonicalHostedZoneName, Group: SourceSecurityGroup.GroupName, Owner: SourceSecurityGroup.OwnerAlias}
  unique: true
  create:
    properties:
      AvailabilityZones: [us-east-1a]
      CrossZone: "true"
      Instances: [{Ref: Machine}]
      Listeners: [{LoadBalancerPort: "80", InstancePort: "8080", Protocol: HTTP, PolicyNames: [sticky]}]
      LBCookieStickinessPolicy: [{PolicyName: sticky, CookieExpirationPeriod: 180}]
      HealthCheck: {Target: "HTTP:8080/", Interval: 30, Timeout: 5, HealthyThreshold: 3, UnhealthyThreshold: 5}
      Tags: [{Key: old, Value: one}]
    shows: [AvailabilityZones=us-east-1a, CrossZoneLoadBalancing.Enabled=true, InstanceId=$Machine, Listener.InstancePort=8080, PolicyNames=sticky,
      CookieExpirationPeriod=180, "Target=HTTP:8080/", Key=old]
  update:
    properties:
      AvailabilityZones: [us-east-1b]
      Instances: [{Ref: Machine2}]
      Listeners: [{LoadBalancerPort: 80, InstancePort: 9090, Protocol: HTTP, PolicyNames: [session]}]
      AppCookieStickinessPolicy: [{PolicyName: session, CookieName: id}]
      Policies: [{PolicyName: proxy, PolicyType: ProxyProtocolPolicyType, Attributes: [{Name: ProxyProtocol, Value: true}], InstancePorts: [8080]}]
      HealthCheck: {Target: "HTTP:9090/up", Interval: 30, Timeout: 5, HealthyThreshold: 3, UnhealthyThreshold: 5}
      ConnectionDrainingPolicy: {Enabled: true, Timeout: 20}
      ConnectionSettings: {IdleTimeout: 99}
      Tags: [{Key: new, Value: two}]
    shows: [AvailabilityZones=us-east-1b, InstanceId=$Machine2, Listener.InstancePort=9090, CookieName=id, BackendServerDescriptions.PolicyNames=proxy,
      "Target=HTTP:9090/up", ConnectionDraining.Enabled=true, IdleTimeout=99, Key=new]
  replace:
    properties: {LoadBalancerName: named, AvailabilityZones: [us-east-1c], Listeners: [{LoadBalancerPort: 25, InstancePort: 25, Protocol: TCP}]}
    shows: [LoadBalancerName=named, DNSName=$Dns, CanonicalHostedZoneName=$Zone, GroupName=$Group, OwnerAlias=$Owner]

- type: AWS::IAM::AccessKey
  with: [Ann]
  read: [iam ListAccessKeys UserName=$Ann]
  outputs: {Secret: SecretAccessKey}
  create:
    properties: {UserName: {Ref: Ann}, Status: Active}
    shows: [Status=Active]
  update:
    properties: {UserName: {Ref: Ann}, Status: Inactive}
    shows: [Status=Inactive]
  replace:
    properties: {UserName: {Ref: Ann}, Serial: 2}
    shows: [AccessKeyId=$It, Status=Active]

- type: AWS::IAM::Group
  with: [Reading, Writing]
  read: [iam GetGroup GroupName=$It, iam ListGroupPolicies GroupName=$It, iam ListAttachedGroupPolicies GroupName=$It]
  outputs: {Arn: Arn}
  unique: true
  create:
    properties: {ManagedPolicyArns: [{Ref: Reading}], Policies: [{PolicyName: get, PolicyDocument: *get}]}
    shows: [PolicyArn=$Reading, PolicyNames=get]
  update:
    properties: {ManagedPolicyArns: [{Ref: Writing}], Policies: [{PolicyName: put, PolicyDocument: *put}]}
    shows: [PolicyArn=$Writing, PolicyNames=put]
  replace:
    properties: {GroupName: named, Path: /two/}
    shows: [Path=/two/, GroupName=named, Arn=$Arn]

- type: AWS::IAM::InstanceProfile
  with: [Job, Job2]
  read: [iam GetInstanceProfile InstanceProfileName=$It]
  outputs: {Arn: Arn}
  unique: true
  create:
    properties: {Roles: [{Ref: Job}]}
    shows: [RoleName=$Job]
  update:
    properties: {Roles: [{Ref: Job2}]}
    shows: [RoleName=$Job2]
  replace:
    properties: {InstanceProfileName: named, Path: /two/, Roles: [{Ref: Job}]}
    shows: [InstanceProfile.Path=/two/, Arn=$Arn]

- type: AWS::IAM::ManagedPolicy
  with: [Ann, Team, Job]
  read: [iam GetPolicy PolicyArn=$It, iam ListEntitiesForPolicy PolicyArn=$It, iam GetPolicyVersion PolicyArn=$It&VersionId=$Version]
  outputs: {Id: PolicyId, Version: DefaultVersionId}
  unique: true
  create:
    properties: {PolicyDocument: *get, Users: [{Ref: Ann}], Groups: [{Ref: Team}]}
    shows: [UserName=$Ann, GroupName=$Team, GetObject]
  update:
    properties: {PolicyDocument: *put, Roles: [{Ref: Job}]}
    shows: [RoleName=$Job, PutObject]
  replace:
    properties: {ManagedPolicyName: named, Description: other, Path: /two/, PolicyDocument: *get}
    shows: [Description=other, Path=/two/, PolicyId=$Id]

- type: AWS::IAM::Policy
  with: [Ann, Team, Job]
  read:
  - iam GetUserPolicy UserName=$Ann&PolicyName=one
  - iam GetGroupPolicy GroupName=$Team&PolicyName=one
  - iam GetRolePolicy RoleName=$Job&PolicyName=two
  unique: true
  create:
    properties: {PolicyName: one, PolicyDocument: *get, Users: [{Ref: Ann}], Groups: [{Ref: Team}]}
    shows: [UserName=$Ann, GroupName=$Team, GetObject]
  update:
    properties: {PolicyName: two, PolicyDocument: *put, Roles: [{Ref: Job}]}
    shows: [RoleName=$Job, PutObject]

- type: AWS::IAM::Role
  with: [Reading, Writing]
  read: [iam GetRole RoleName=$It, iam GetRolePolicy RoleName=$It&PolicyName=own, iam ListAttachedRolePolicies RoleName=$It]
  outputs: {Arn: Arn, Id: RoleId}
  unique: true
  create:
    properties: {AssumeRolePolicyDocument: *trust, Description: before, ManagedPolicyArns: [{Ref: Reading}],
      Policies: [{PolicyName: own, PolicyDocument: *get}], Tags: [{Key: old, Value: one}]}
    shows: [ec2.amazonaws.com, Description=before, PolicyArn=$Reading, GetObject, Key=old]
  update:
    properties: {MaxSessionDuration: 7200, ManagedPolicyArns: [{Ref: Writing}], Policies: [{PolicyName: own, PolicyDocument: *put}], Tags: [{Key: new, Value: two}],
      AssumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ecs.amazonaws.com"}}]}'}
    shows: [ecs.amazonaws.com, MaxSessionDuration=7200, PolicyArn=$Writing, PutObject, Key=new]
  replace:
    properties: {RoleName: named, Path: /two/, AssumeRolePolicyDocument: *trust}
    shows: [Path=/two/, Arn=$Arn, RoleId=$Id]

- type: AWS::IAM::User
  with: [Team, Team2, Reading]
  read:
  - iam GetUser UserName=$It
  - iam GetLoginProfile UserName=$It
  - iam ListGroupsForUser UserName=$It
  - iam ListUserPolicies UserName=$It
  - iam ListAttachedUserPolicies UserName=$It
  outputs: {Arn: Arn}
  unique: true
  create:
    properties: {Path: /one/, Groups: [{Ref: Team}], LoginProfile: {Password: correct horse}, Policies: [{PolicyName: get, PolicyDocument: *get}], Tags: [{Key: old, Value: one}]}
    shows: [User.Path=/one/, GroupName=$Team, LoginProfile.UserName=$It, PolicyNames=get, Key=old]
  update:
    properties: {Path: /two/, Groups: [{Ref: Team2}], ManagedPolicyArns: [{Ref: Reading}], Tags: [{Key: new, Value: two}]}
    shows: [User.Path=/two/, GroupName=$Team2, PolicyArn=$Reading, Key=new]
  replace:
    properties: {UserName: named, LoginProfile: {Password: correct horse}}
    shows: [User.UserName=named, Arn=$Arn]

- type: AWS::IAM::UserToGroupAddition
  with: [Ann, Bob, Team, Team2]
  read: [iam ListGroupsForUser UserName=$Ann, iam GetGroup GroupName=$Team2]
  create:
    properties: {GroupName: {Ref: Team}, Users: [{Ref: Ann}, {Ref: Bob}]}
    shows: [GroupName=$Team]
  update:
    properties: {GroupName: {Ref: Team2}, Users: [{Ref: Bob}]}
    shows: [UserName=$Bob]

- type: AWS::S3::Bucket
  read: [s3 GET /, "s3 GET /$It?tagging", "s3 GET /$It?acl", "s3 GET /$It?versioning", "s3 GET /$It?website", "s3 GET /$It?publicAccessBlock", "s3 GET /$It?ownershipControls"]
  outputs: {Arn: Arn, Domain: DomainName, Regional: RegionalDomainName, Dual: DualStackDomainName, Site: WebsiteURL}
  unique: true
  create:
    properties: {AccessControl: PublicRead, WebsiteConfiguration: {IndexDocument: index.html, ErrorDocument: error.html}, Tags: [{Key: old, Value: one}],
      PublicAccessBlockConfiguration: {BlockPublicAcls: false}, OwnershipControls: {Rules: [{ObjectOwnership: ObjectWriter}]}}
    shows: [AllUsers, Suffix=index.html, ErrorDocument.Key=error.html, BlockPublicAcls=false, ObjectOwnership=ObjectWriter, Key=old]
  update:
    properties: {VersioningConfiguration: {Status: Enabled}, Tags: [{Key: new, Value: two}]}
    shows: [Status=Enabled, BlockPublicAcls=true, Key=new]
  replace:
    properties: {BucketName: named}
    shows: [Bucket.Name=named]

- type: AWS::S3::BucketPolicy
  with: [Files, Files2]
  read: ["s3 GET /$Files?policy", "s3 GET /$Files2?policy"]
  unique: true
  create:
    properties: {Bucket: {Ref: Files}, PolicyDocument: {Statement: [{Sid: First, Effect: Allow, Principal: "*", Action: "s3:*", Resource: {"Fn::GetAtt": [Files, Arn]}}]}}
    shows: [First]
  update:
    properties: {Bucket: {Ref: Files}, PolicyDocument: {Statement: [{Sid: Second, Effect: Allow, Principal: "*", Action: "s3:*", Resource: {"Fn::GetAtt": [Files, Arn]}}]}}
    shows: [Second]
  replace:
    properties: {Bucket: {Ref: Files2}, PolicyDocument: {Statement: [{Sid: Third, Effect: Allow, Principal: "*", Action: "s3:*", Resource: {"Fn::GetAtt": [Files2, Arn]}}]}}
    shows: [Third]
