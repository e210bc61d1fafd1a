plan: {{ grains.get('tier') }}
