"""What the command line and the web page both ask. Nothing here needs Prefect."""
