AWSTemplateFormatVersion: "2010-09-09"
Description: A log group that counts its errors

Parameters:
  Days:
    Type: Number

Resources:
  Group:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref Days

  Errors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Group
      FilterPattern: ERROR
      MetricTransformations:
        - MetricNamespace: !Ref AWS::StackName
          MetricName: Errors
          MetricValue: "1"

Outputs:
  Group:
    Value: !Ref Group
  GroupArn:
    Value: !GetAtt Group.Arn
