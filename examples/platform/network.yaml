AWSTemplateFormatVersion: "2010-09-09"
Description: A VPC with a public and a private subnet in each zone

Parameters:
  Cidr:
    Type: String
    Description: The VPC's range, a /16
    AllowedPattern: '(\d{1,3}\.){2}0\.0/16'

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: !Ref Cidr
      EnableDnsHostnames: true

  Gateway:
    Type: AWS::EC2::InternetGateway

  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties:
      VpcId: !Ref Vpc
      InternetGatewayId: !Ref Gateway

  PublicRoutes:
    Type: AWS::EC2::RouteTable
    Properties:
      VpcId: !Ref Vpc

  InternetRoute:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties:
      RouteTableId: !Ref PublicRoutes
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !Ref Gateway
{{#each zones}}

  # Zone {{this}} has a /19, half of it public.
  PublicSubnet{{@index}}:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Sub "${AWS::Region}{{this}}"
      CidrBlock: !Select [0, !Cidr [!Select [{{@index}}, !Cidr [!Ref Cidr, 8, 13]], 2, 12]]

  PublicSubnet{{@index}}Routes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties:
      SubnetId: !Ref PublicSubnet{{@index}}
      RouteTableId: !Ref PublicRoutes

  PrivateSubnet{{@index}}:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Sub "${AWS::Region}{{this}}"
      CidrBlock: !Select [1, !Cidr [!Select [{{@index}}, !Cidr [!Ref Cidr, 8, 13]], 2, 12]]
{{/each}}

Outputs:
  VpcId:
    Value: !Ref Vpc
  PublicSubnetIds:
    Value: !Join
      - ","
      -
{{#each zones}}
        - !Ref PublicSubnet{{@index}}
{{/each}}
  PrivateSubnetIds:
    Value: !Join
      - ","
      -
{{#each zones}}
        - !Ref PrivateSubnet{{@index}}
{{/each}}
