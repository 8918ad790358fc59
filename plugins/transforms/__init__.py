"""The built-in transforms. They name no dialect: all that they know comes from the op models."""
