AWSTemplateFormatVersion: "2010-09-09"
Description: The greeter function

Metadata:
  cfn-lint:
    config:
      ignore_checks: [W3002] # kloi packages the local paths

Parameters:
  AlertTopic:
    Type: String
  Greeting:
    Type: String
  Memory:
    Type: Number
  LogDays:
    Type: Number

Resources:
  Logs:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: logs.yaml
      Parameters:
        Days: !Ref LogDays

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: log-and-alert
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Outputs.GroupArn
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref AlertTopic

  Function:
    Type: AWS::Lambda::Function
    Properties:
      Code: ../greeter
      Handler: index.handler
      Runtime: python3.13
      MemorySize: !Ref Memory
      Role: !GetAtt Role.Arn
      LoggingConfig:
        LogGroup: !GetAtt Logs.Outputs.Group
      Environment:
        Variables:
          GREETING: !Ref Greeting
          ALERT_TOPIC: !Ref AlertTopic

Outputs:
  Function:
    Value: !Ref Function
