"""`market.Market`, which the command line, the web page and notebooks all ask. Nothing here needs Prefect."""
