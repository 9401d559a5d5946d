AWSTemplateFormatVersion: "2010-09-09"
Description: A topic that alarms post to

Resources:
  Topic:
    Type: AWS::SNS::Topic

Outputs:
  TopicArn:
    Value: !Ref Topic
