AWSTemplateFormatVersion: "2010-09-09"
Description: The queue of orders, and one for those that keep failing

Parameters:
  KeyArn:
    Type: String
  Attempts:
    Type: Number
    Default: 5
    MinValue: 1

Resources:
  Orders:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      KmsMasterKeyId: !Ref KeyArn
      MessageRetentionPeriod: 345600
      VisibilityTimeout: 60
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: !Ref Attempts

  DeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      KmsMasterKeyId: !Ref KeyArn
      MessageRetentionPeriod: 1209600

Outputs:
  QueueUrl:
    Value: !Ref Orders
  QueueArn:
    Value: !GetAtt Orders.Arn
  DeadLetterQueueName:
    Value: !GetAtt DeadLetters.QueueName
