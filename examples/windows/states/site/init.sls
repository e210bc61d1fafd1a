{% set site = pillar['site'] %}

editors:
  group.present:
    - name: {{ site.editors }}

account:
  user.present:
    - name: {{ site.account }}
    - password: {{ site.password | json }}

folder:
  file.directory:
    - name: {{ site.folder }}
    - makedirs: True
  # The whole DACL: nothing is inherited from above, and all that is below inherits from here.
  win_acl.managed:
    - name: {{ site.folder }}
    - owner: Administrators
    - inherit: False
    - exact: True
    - recurse: True
    - allow:
      - account: [SYSTEM, Administrators]
        rights: full_control
      - account: {{ site.editors }}
        rights: modify
        applies_to: subfolders_files
      - account: {{ site.editors }}
        rights: [read_execute, create_files, create_folders]
        applies_to: this_folder_only
      - account: [IIS_IUSRS, {{ site.account }}]
        rights: read_execute
    - audit:
      - account: Everyone
        rights: [write, delete, change_permissions]
        attempts: [success, failure]
    - require:
      - file: folder
      - group: editors
      - user: account

pages:
  file.recurse:
    - name: {{ site.folder }}
    - source: salt://site/www
    - require:
      - win_acl: folder

share:
  win_share.present:
    - name: intranet
    - path: {{ site.folder }}
    - require:
      - win_acl: folder
  win_acl.managed:
    - name: intranet
    - type: share
    - exact: True
    - allow:
      - account: Administrators
        rights: full_control
      - account: {{ site.editors }}
        rights: change
    - require:
      - win_share: share

settings:
  reg.present:
    - name: HKLM\SOFTWARE\Intranet
    - vname: Root
    - vdata: {{ site.folder }}
  # A part of the DACL, and a rule for the rest.
  win_acl.managed:
    - name: HKLM\SOFTWARE\Intranet
    - inherit: False
    - allow:
      - account: {{ site.account }}
        rights: read
    - only_writers: [SYSTEM, Administrators]
    - require:
      - reg: settings
      - user: account

indexer:
  service.present:
    - name: intranet-indexer
    - bin_path: {{ site.program }}
    - start_type: manual
    - account_name: .\{{ site.account }}
    - account_password: {{ site.password | json }}
    - require:
      - user: account
  # Editors may restart it. Its other entries stay.
  win_acl.managed:
    - name: intranet-indexer
    - type: service
    - allow:
      - account: {{ site.editors }}
        rights: [read, start, stop]
    - require:
      - service: indexer
      - group: editors
