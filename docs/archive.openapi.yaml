openapi: 3.1.0
info:
  title: Document archive (EDM), as awbflow expects it
  version: "1"
  description: |
    Carriers' archives have no public contract, so this one is awbflow's own. Each site sets the two addresses, and may
    rename every parameter and field. awbflow only reads, follows no redirect and asks for no compression.
security:
  - token: []
paths:
  /metadata:
    get:
      operationId: metadata
      summary: List all of a shipment's documents, in one reply of up to 2 MB
      parameters:
        - $ref: "#/components/parameters/awb"
        - $ref: "#/components/parameters/operatingCompany"
      responses:
        "200":
          description: The documents. An empty list means that there are none.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Metadata"
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "404":
          description: Another way to say that there are none. Any other 404 is a bad reply.
          content:
            application/json:
              schema:
                type: object
                required: [code]
                properties:
                  code:
                    const: NO_DOCUMENTS
        "503":
          $ref: "#/components/responses/Unavailable"
  /download:
    get:
      operationId: download
      summary: Download all of a shipment's documents
      parameters:
        - $ref: "#/components/parameters/awb"
        - $ref: "#/components/parameters/operatingCompany"
      responses:
        "200":
          description: |
            A ZIP file with one PDF for each document, in any folder, called by its `fileName` or else `<id>.pdf`.
            Other members are ignored.
          content:
            application/zip: {}
        "400":
          $ref: "#/components/responses/BadRequest"
        "401":
          $ref: "#/components/responses/Unauthorized"
        "503":
          $ref: "#/components/responses/Unavailable"
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Any token. A JWT's `exp` is read, so that awbflow can warn before it expires.
  parameters:
    awb:
      name: awb
      in: query
      required: true
      description: Without spaces or hyphens.
      schema:
        type: string
        pattern: "^[0-9A-Z]{1,40}$"
      example: "794627639561"
    operatingCompany:
      name: operatingCompany
      in: query
      required: true
      schema:
        type: string
        minLength: 1
      example: FXE
  responses:
    BadRequest:
      description: A parameter is missing.
    Unauthorized:
      description: The token has expired or is not the archive's.
    Unavailable:
      description: The archive is down or busy. So it is with 429 and 502.
  schemas:
    Metadata:
      type: object
      required: [awb, documents]
      properties:
        awb:
          type: string
          description: The AWB that was asked for, which shows that the archive understood the request.
        documents:
          type: array
          items:
            $ref: "#/components/schemas/Document"
    Document:
      type: object
      required: [id]
      properties:
        id:
          type: [string, integer]
          minLength: 1
          maxLength: 255
          description: Unique within the shipment. A document whose content changes gets a new id or `archivedAt`.
        fileName:
          type: [string, "null"]
          maxLength: 255
          description: Its name in the ZIP file.
        archivedAt:
          type: [string, "null"]
          format: date-time
        submissionId:
          type: [string, "null"]
          maxLength: 255
          description: The awbflow submission that it came from, so that a file is not taken for a repeat of itself.
