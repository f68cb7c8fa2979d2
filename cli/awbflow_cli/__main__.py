from awbflow_cli.main import main

main()
