AWSTemplateFormatVersion: "2010-09-09"
Description: Job queues, each with an alarm on its backlog

Parameters:
  AlertTopic:
    Type: String
  MaxBacklog:
    Type: Number
    MinValue: 1

Resources:
{{#each queues}}
  {{this}}Queue:
    Type: AWS::SQS::Queue

  {{this}}Alarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - Name: QueueName
          Value: !GetAtt {{this}}Queue.QueueName
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref MaxBacklog
      AlarmActions:
        - !Ref AlertTopic

{{/each}}
Outputs:
{{#each queues}}
  {{this}}QueueUrl:
    Value: !Ref {{this}}Queue
{{/each}}
