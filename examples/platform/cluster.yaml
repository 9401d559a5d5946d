AWSTemplateFormatVersion: "2010-09-09"
Description: The container cluster and the log group that its services share

Parameters:
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [7, 30, 90, 365]

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogDays

Outputs:
  Name:
    Value: !Ref Cluster
    Export:
      Name: !Sub ${AWS::StackName}-Name
  LogGroup:
    Value: !Ref Logs
    Export:
      Name: !Sub ${AWS::StackName}-LogGroup
