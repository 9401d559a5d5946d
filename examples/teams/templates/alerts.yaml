AWSTemplateFormatVersion: "2010-09-09"
Description: A topic for alerts, to which another account may publish

Parameters:
  Publisher:
    Type: String
    AllowedPattern: '\d{12}'
    Description: The id of the account that may publish

Resources:
  Topic:
    Type: AWS::SNS::Topic

  Policy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Topic]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${Publisher}:root"}
            Action: sns:Publish
            Resource: !Ref Topic

Outputs:
  TopicArn:
    Value: !Ref Topic
