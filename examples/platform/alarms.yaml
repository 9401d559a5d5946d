AWSTemplateFormatVersion: "2010-09-09"
Description: Alarms on the service, the database and the queue

Parameters:
  LoadBalancer:
    Type: String
  Database:
    Type: String
  DeadLetterQueue:
    Type: String
  Email:
    Type: String
    Description: Who is told of an alarm, if anyone
    Default: ""

Conditions:
  HasEmail: !Not [!Equals [!Ref Email, ""]]

Resources:
  Topic:
    Type: AWS::SNS::Topic

  Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties:
      TopicArn: !Ref Topic
      Protocol: email
      Endpoint: !Ref Email

  ServerErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The service is answering with errors
      Namespace: AWS/ApplicationELB
      MetricName: HTTPCode_Target_5XX_Count
      Dimensions:
        - {Name: LoadBalancer, Value: !Ref LoadBalancer}
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: GreaterThanThreshold
      Threshold: 10
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  LowStorage:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The database has less than 2 GB free
      Namespace: AWS/RDS
      MetricName: FreeStorageSpace
      Dimensions:
        - {Name: DBInstanceIdentifier, Value: !Ref Database}
      Statistic: Minimum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: LessThanThreshold
      Threshold: 2000000000
      AlarmActions: [!Ref Topic]

  FailedOrders:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An order could not be processed
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - {Name: QueueName, Value: !Ref DeadLetterQueue}
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

Outputs:
  TopicArn:
    Value: !Ref Topic
