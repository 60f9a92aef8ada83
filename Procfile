web: gunicorn 'bot.web:create_app()' --bind 0.0.0.0:${PORT:-8000} --threads 16 --no-control-socket --logger-class bot.telemetry.gunicorn.Logger
worker: frontdesk worker
release: frontdesk migrate
