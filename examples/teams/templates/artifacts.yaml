AWSTemplateFormatVersion: "2010-09-09"
Description: The bucket for a region's code and nested templates

Resources:
  # CloudFormation cannot delete a bucket that holds objects.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain

Outputs:
  Bucket:
    Value: !Ref Bucket
