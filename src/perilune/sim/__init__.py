"""The mission contract, the batch driver, the camera, and Gymnasium both ways."""
