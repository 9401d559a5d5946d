AWSTemplateFormatVersion: "2010-09-09"
Description: The key that encrypts the database and the queues

Resources:
  Key:
    Type: AWS::KMS::Key
    # The database's snapshots outlive the stack, and cannot be read without it.
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Description: Data of the shop
      EnableKeyRotation: true
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              AWS: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:root
            Action: kms:*
            Resource: "*"

  Alias:
    Type: AWS::KMS::Alias
    Properties:
      AliasName: !Sub alias/shop-${AWS::StackName}
      TargetKeyId: !Ref Key

Outputs:
  KeyArn:
    Value: !GetAtt Key.Arn
