import os

import boto3


def handler(event, context):
    try:
        return {"message": f"{os.environ['GREETING']}, {event.get('name', 'world').title()}"}
    except AttributeError as error:
        alert(f"{context.function_name} was given a malformed event: {error}")
        raise


def alert(message):
    topic = os.environ["ALERT_TOPIC"]
    region = topic.split(":")[3]
    boto3.client("sns", region_name=region).publish(TopicArn=topic, Message=message)
